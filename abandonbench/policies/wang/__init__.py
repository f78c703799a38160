"""Wang's framework, which joins an estimator and a planner, and its two instances, LAR and ARTDP."""

from abandonbench.policies.wang.framework import Estimate, Estimator, Framework, Planner
from abandonbench.policies.wang.instances import ARTDP, LAR
from abandonbench.policies.wang.planners import OneBackup, ValueIteration
from abandonbench.policies.wang.similar_users import SimilarUsers
from abandonbench.policies.wang.totals import OwnData

__all__ = [
    "ARTDP",
    "LAR",
    "Estimate",
    "Estimator",
    "Framework",
    "OneBackup",
    "OwnData",
    "Planner",
    "SimilarUsers",
    "ValueIteration",
]
