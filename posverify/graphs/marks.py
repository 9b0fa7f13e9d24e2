"""What the attributes of nodes and edges mean, whichever format they came in."""

import warnings
from collections.abc import Iterable, Mapping

from posverify.errors import InputError, InputWarning, listing, nearest
from posverify.graphs.drawing import Drawing

#: An attribute that is given with no value, as in `[latent]`, has the value `None`.
Attributes = Mapping[str, object]
Link = tuple[str, str, str, Attributes]

_ROLE_WORDS = {
    "latent": ("latent", "unobserved", "hidden", "l", "u"),
    "exposure": ("exposure", "treatment", "source", "e"),
    "outcome": ("outcome", "target", "o"),
    "adjusted": ("adjusted", "a"),
    "selected": ("selected", "s"),
    "observed": ("observed",),
}
_ROLES = {word: role for role, words in _ROLE_WORDS.items() for word in words}
_YES = {"1", "1.0", "true", "yes", "y", "t"}
_NO = {"0", "0.0", "false", "no", "n", "f"}
_KIND_KEYS = ("type", "edge_type", "kind")


def assemble(nodes: Mapping[str, Attributes], links: Iterable[Link]) -> Drawing:
    """The drawing with these nodes and edges. Marks that would change an answer are never lost."""
    drawing = Drawing(nodes=list(nodes))
    for name, attributes in nodes.items():
        if attributes:
            _mark(drawing, name, attributes)
    for left, arrow, right, attributes in links:
        if attributes:
            arrow = _restyle(f"{left} {arrow} {right}", arrow, attributes)
        if arrow == "->":
            drawing.directed.append((left, right))
        elif arrow == "<-":
            drawing.directed.append((right, left))
        elif arrow == "<->":
            drawing.bidirected.append((left, right))
        else:
            kind = "is undirected" if set(arrow) == {"-"} else "has an end of unknown direction"
            raise InputError(
                f"the edge {left} {arrow} {right} {kind}, so the graph is not one causal diagram. "
                "Write -> for a cause, or <-> for a hidden common cause."
            )
    return drawing


def _mark(drawing: Drawing, name: str, attributes: Attributes) -> None:
    roles = _roles(name, attributes)
    if roles.get("selected"):
        raise InputError(
            f"{name} is marked as selected. The data then come from a selected part of the "
            "population, which posverify does not model, and ignoring that would give wrong "
            "answers. Remove the mark only if the sample was not selected on it."
        )
    if "observed" in roles:
        if roles.get("latent") == roles["observed"]:
            raise InputError(f"the marks of {name} disagree on whether it is observed")
        roles["latent"] = not roles["observed"]
    if "latent" not in roles and (sign := _sign_of_latency(attributes)):
        warnings.warn(
            f"{name} is {sign}, so it is read as latent. "
            'Give it observed="no" to confirm that, or observed="yes".',
            InputWarning,
            stacklevel=2,
        )
        roles["latent"] = True
    for role in ("latent", "exposure", "outcome", "adjusted"):
        if roles.get(role):
            getattr(drawing, role).append(name)


def _roles(name: str, attributes: Attributes) -> dict[str, bool]:
    """Each role that the attributes speak of, and whether they grant it."""
    roles = {}
    for key, value in attributes.items():
        word, role = str(value).lower(), _ROLES.get(key.lower())
        if value is None:
            if role is None:
                close = nearest(key, _ROLE_WORDS)
                hint = f"Did you mean {close}?" if close else f"Marks: {listing(_ROLE_WORDS)}."
                raise InputError(f"{name} has the unknown mark [{key}]. {hint}")
            roles[role] = True
        elif key.lower() in ("role", "status", *_KIND_KEYS) and len(word) > 1 and word in _ROLES:
            roles[_ROLES[word]] = True
        elif role and len(key) > 1:
            if word in _YES or word in _NO:
                roles[role] = word in _YES
            elif key not in ("source", "target"):  # These also name a reference or a link's window.
                raise InputError(f"{name} has {key}={value}; write yes or no")
    return roles


def _sign_of_latency(attributes: Attributes) -> str | None:
    style = str(attributes.get("style", ""))
    for line in ("dashed", "dotted"):
        if line in style:
            return f"drawn {line}"
    label = str(attributes.get("label", ""))
    if label.lower().startswith("unobserved confounder"):  # DoWhy's label
        return f'labelled "{label}"'
    return None


def _restyle(edge: str, arrow: str, attributes: Attributes) -> str:
    """The arrow that an edge's attributes make of it."""
    words = {key.lower(): str(value).lower() for key, value in attributes.items()}
    for key, value in attributes.items():
        if key.lower() == "bidirected":
            arrow = arrow if str(value).lower() in _NO else "<->"
        elif value is None:
            raise InputError(
                f"the edge {edge} has the mark [{key}], but only nodes take marks. "
                f"Give the node a statement of its own, as in `A [{key}]; A -> B`."
            )
    if "invis" in words.get("style", ""):
        raise InputError(f"the edge {edge} is invisible: remove it, or draw it if it is a cause")
    kinds = {words.get(key) for key in _KIND_KEYS}
    if kinds & {"bidirected", "<->"}:
        return "<->"
    if kinds & {"undirected", "--"}:
        return "--"
    if arrow not in ("->", "--") or not words.keys() & {"dir", "arrowhead"}:
        return arrow
    direction = words.get("dir", "forward" if arrow == "->" else "none")
    tail = words.get("arrowtail", "normal") if direction in ("back", "both") else "none"
    head = words.get("arrowhead", "normal") if direction in ("forward", "both") else "none"
    if "odot" in (tail, head):
        return "o-o" if tail == head else "o->" if tail == "odot" else "<-o"
    drawn = "<" * (tail != "none") + "-" + ">" * (head != "none")
    return "--" if drawn == "-" else drawn
