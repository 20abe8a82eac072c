"""The job that derives and evaluates a typed pair. `isolation.run` starts it."""

from collections.abc import Iterator

from oracle.io import isolation
from oracle.io.formulas import building
from oracle.io.formulas.typed import TypedPair, parse_values
from oracle.io.isolation import Message
from oracle.symbolic import derive_pair, quadrature
from oracle.symbolic.export import worksheet


def answer(request: Message) -> Iterator[Message]:
    """The steps, then the digits, then the quadrature: a later part may fail and leave the earlier."""
    parsed = TypedPair(**request["pair"]).parse()
    pair = building.pair(parsed)
    derivation = derive_pair(pair, request["measure"])
    yield worksheet.written(derivation) | {"exports": worksheet.exports(derivation, bits=request["bits"])}
    # A name that cancels, as in a/a, is no longer a hyperparameter.
    values = building.fractions(parse_values(request["values"], tuple(derivation.symbols)))
    yield {"exports": worksheet.exports(derivation, values, request["bits"])}
    yield worksheet.evaluated(derivation, values, request["digits"], request["bits"])
    yield {"quadrature": quadrature.integrate(pair, values, request["measure"])}


if __name__ == "__main__":
    isolation.serve(answer)
