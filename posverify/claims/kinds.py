"""The kinds of claim, each loaded only when it is met."""

from importlib import import_module

from posverify.claims.claim import Claim
from posverify.errors import InputError, listing

_HOMES = {
    "compare": "comparison.ComparisonClaim",
    "implies": "comparison.ImplicationClaim",
    "signs": "comparison.SignsClaim",
    "value": "on_models.ValueClaim",
    "holds": "on_models.HoldsClaim",
    "pair": "on_models.PairClaim",
    "zero": "on_models.ZeroClaim",
    "instances": "instances.InstancesClaim",
    "derivation": "structure.DerivationClaim",
    "anchors": "structure.AnchorsClaim",
}


def kind_named(name: str) -> type[Claim]:
    if name not in _HOMES:
        raise InputError(f"there is no kind of claim {name!r}; the kinds are {listing(_HOMES)}")
    module, _, attribute = _HOMES[name].partition(".")
    kind: type[Claim] = getattr(import_module(f"posverify.claims.{module}"), attribute)
    return kind
