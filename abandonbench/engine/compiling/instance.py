"""A numba type for an ordinary Python object.

The attributes of a policy, and of the objects inside it, are copied into one tuple that a StructRef owns. An
`Instance` is a bare pointer to that tuple, whose type knows which class it stands for and where each attribute is.
Neither it nor an array that is never rebound is reference counted: atomic counts would cost more than a decision.
"""

import inspect
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numba.core import cgutils, errors, imputils, ir, rewrites, types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.experimental import structref
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
)

from abandonbench.engine.compiling.generator import Generator
from abandonbench.policies.base import is_built_in


class Refusal(errors.TypingError):
    """A reason not to compile, in the author's terms. The marks let it be found inside numba's nested messages."""

    def __init__(self, reason: str, loc: Any = None) -> None:
        super().__init__(reason if "«" in reason else f"«{reason}»", loc=loc)


@structref.register
class StorageType(types.StructRef):
    pass


class Storage(structref.StructRefProxy):
    pass


structref.define_proxy(Storage, StorageType, ["values"])


@dataclass(frozen=True)
class Layout:
    cls: type
    fields: Mapping[str, Any]
    """For each attribute: its place in the tuple, an `Instance`, or the text of why it cannot be compiled."""
    values: Any
    """The tuple's type."""
    rebound: frozenset[str]
    jit: Callable[[Any], Any]


class Instance(types.Type):
    def __init__(self, name: str, layout: Layout) -> None:
        self.layout = layout
        super().__init__(name)

    def member(self, name: str) -> Any:
        return inspect.getattr_static(self.layout.cls, name, None)


register_model(Instance)(models.OpaqueModel)


def viewer(storage_type: Any, instance: Instance) -> Any:
    """A compiled function from the storage to the instance."""

    @intrinsic
    def view(typing_context: Any, storage: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            owner = cgutils.create_struct_proxy(storage_type)(context, builder, value=arguments[0])
            return context.nrt.meminfo_data(builder, owner.meminfo)

        return instance(storage_type), generate

    return view


class _MethodTemplate(AbstractTemplate):
    key = "method"


def _as_in_python(kind: Any) -> Any:
    """Small integers would wrap around, and a literal would compile the method once per value."""
    return types.int64 if isinstance(kind, types.Integer) and kind != types.uint64 else types.unliteral(kind)


class Method(types.BoundFunction):
    def __init__(self, this: Instance, name: str) -> None:
        self.dispatcher = types.Dispatcher(this.layout.jit(this.member(name)))
        super().__init__(type(name, (_MethodTemplate,), {"key": name}), this)

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        keywords = {name: _as_in_python(kind) for name, kind in dict(kws).items()}
        return self.dispatcher.get_call_type(context, (self.this, *map(_as_in_python, args)), keywords).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.dispatcher.get_impl_key(signature)


register_model(Method)(models.OpaqueModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Instance

    def generic_resolve(self, instance: Instance, name: str) -> Any:
        return _attribute_type(self.context, instance, name)


def _attribute_type(typing_context: Any, instance: Instance, name: str) -> Any:
    layout, member = instance.layout, instance.member(name)
    field = layout.fields.get(name)
    if isinstance(field, str):
        raise Refusal(f"self.{name} {field}")
    if isinstance(field, int):
        kind = layout.values[field]
        return Generator() if isinstance(kind, types.NumPyRandomGeneratorType) else kind
    if field is not None:
        return field
    if inspect.isfunction(member):
        return Method(instance, name)
    if isinstance(member, staticmethod):
        return types.Dispatcher(layout.jit(member.__func__))
    if isinstance(member, property):
        return types.Dispatcher(layout.jit(member.fget)).get_call_type(typing_context, (instance,), {}).return_type
    raise Refusal(f"{layout.cls.__name__} has no attribute '{name}' once it is built. Set it in __init__.")


def _address(context: Any, builder: Any, instance: Instance, pointer: Any, place: int) -> Any:
    values = builder.bitcast(pointer, context.get_value_type(instance.layout.values).as_pointer())
    return cgutils.gep_inbounds(builder, values, 0, place)


@lower_getattr_generic(Instance)
def _get(context: Any, builder: Any, instance: Instance, pointer: Any, name: str) -> Any:
    field, member = instance.layout.fields.get(name), instance.member(name)
    if isinstance(field, int):
        kind = instance.layout.values[field]
        value = builder.load(_address(context, builder, instance, pointer, field))
        if name in instance.layout.rebound or not isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
            return imputils.impl_ret_borrowed(context, builder, kind, value)
        uncounted = cgutils.create_struct_proxy(kind)(context, builder, value=value)
        uncounted.meminfo = cgutils.get_null_value(uncounted.meminfo.type)
        return uncounted._getvalue()
    if field is None and isinstance(member, property):
        getter = types.Dispatcher(instance.layout.jit(member.fget))
        signature = getter.get_call_type(context.typing_context, (instance,), {})
        return context.get_function(getter, signature)(builder, [pointer])
    return pointer


@lower_setattr_generic(Instance)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    instance, given = signature.args
    field = instance.layout.fields[name]
    kind, address = instance.layout.values[field], _address(context, builder, instance, arguments[0], field)
    value, old = context.cast(builder, arguments[1], given, kind), builder.load(address)
    context.nrt.incref(builder, kind, value)
    context.nrt.decref(builder, kind, old)
    builder.store(value, address)


@rewrites.register_rewrite("after-inference")
class _CheckAssignments(rewrites.Rewrite):
    """Rewrites nothing: this is the one hook that sees an assigned value's type before numba casts it."""

    def match(self, function: Any, block: Any, typemap: Any, call_types: Any) -> bool:
        for statement in block.find_insts(ir.SetAttr) if not is_growth(function.func_id.func) else ():
            target, given = typemap[statement.target.name], types.unliteral(typemap[statement.value.name])
            if isinstance(target, Instance) and (reason := _objection(target.layout, statement.attr, given)):
                raise Refusal(f"self.{statement.attr} {reason}", statement.loc)
        return False


def is_growth(function: Any) -> bool:
    """A built-in's `grow` replaces arrays only while no view of them is in use, so that needs no reference counts."""
    return function.__name__ == "grow" and is_built_in(function)


def _objection(layout: Layout, name: str, given: Any) -> str:
    field = layout.fields.get(name)
    if not isinstance(field, int):
        return "cannot be replaced in compiled code. Change its attributes instead."
    kind = layout.values[field]
    if isinstance(kind, types.Integer | types.Boolean) and isinstance(given, types.Float):
        return "starts as a whole number and is later given a float, which would be cut short. In __init__, write 0.0."
    if isinstance(kind, types.Boolean) and isinstance(given, types.Integer):
        return "starts as True or False and is later given a number. In __init__, write 0."
    if isinstance(kind, types.Number | types.Boolean):
        return "" if isinstance(given, types.Number | types.Boolean) else f"starts as a number and is later {given}."
    if name not in layout.rebound:
        return "is replaced outside its class. Do that in a method."
    if given != kind and not (isinstance(kind, types.Array) and given.can_convert_to(None, kind)):
        return f"starts as {kind} and is later given {given}. Give it its final type in __init__."
    return ""


@overload(operator.getitem, strict=False)
def _getitem(instance: Any, index: Any) -> Any:
    return (lambda instance, index: instance.__getitem__(index)) if isinstance(instance, Instance) else None


@overload(len, strict=False)
def _len(instance: Any) -> Any:
    return (lambda instance: instance.__len__()) if isinstance(instance, Instance) else None
