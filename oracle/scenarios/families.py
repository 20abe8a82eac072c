"""The settings of each conjugate family, from the roles of its parameters."""

from oracle.models.families import FAMILIES, Family
from oracle.models.families.declaration import Parameter
from oracle.scenarios.fields import Number, Numbers, Option


def _field(parameter: Parameter) -> Number | Numbers:
    named, help = (parameter.name, parameter.label, parameter.typical), parameter.meaning
    if parameter.role == "classes":
        return Numbers(*named, 1e-4, 1e15, fewest=2, help=help)
    if parameter.role == "trials":
        return Number(*named, 1, 10_000, span=(1, 100), whole=True, help=help)
    if parameter.role == "location":
        return Number(*named, -1e9, 1e9, span=(-10, 10), help=help)
    return Number(
        *named, 1e-12 if parameter.role == "variance" else 1e-4, 1e15, span=(0.01, 1000), log=True, help=help
    )


def fields_of(family: type[Family]) -> tuple[Number | Numbers, ...]:
    return tuple(map(_field, family.declaration.parameters))


FAMILY_OPTIONS = {
    name: Option(family.declaration.title, fields_of(family)) for name, family in FAMILIES.items()
}
