"""What the attributes of nodes and edges mean, whichever format they came in."""

import re
import warnings
from collections.abc import Mapping
from difflib import get_close_matches

from posverify.errors import InputError, InputWarning, listing, nearest
from posverify.graphs.drawing import Drawing

#: An attribute that is given with no value, as in `[latent]`, has the value `None`.
Attributes = Mapping[str, object]
Link = tuple[str, str, str, Attributes]

_ROLE_WORDS = {
    "latent": ("latent", "latents", "unobserved", "unmeasured", "hidden", "l", "u"),
    "exposure": ("exposure", "exposures", "treatment", "source", "e"),
    "outcome": ("outcome", "outcomes", "target", "o"),
    "adjusted": ("adjusted", "a"),
    "selected": ("selected", "selection", "s"),
    "observed": ("observed", "measured"),
}
ROLES = {word: role for role, words in _ROLE_WORDS.items() for word in words}
_YES = {"1", "1.0", "true", "yes", "y", "t"}
NO = {"0", "0.0", "false", "no", "n", "f"}
_KIND_KEY = re.compile(r"(node|edge|)_?(roles?|status|type|kind|class|group)", re.I)
_SETTLE = 'Give it observed="no" or observed="yes".'


def assemble(nodes: Mapping[str, Attributes], links: list[Link], numbered: bool = False) -> Drawing:
    """The drawing, with no mark lost. causal-learn writes `numbered` nodes, named by labels."""
    drawing = Drawing(nodes=list(nodes))
    shapes = {str(attributes.get("shape", "")) for attributes in nodes.values()}
    for name, attributes in nodes.items():
        for mark in _marks(name, attributes, shapes, numbered) if attributes else ():
            getattr(drawing, mark).append(name)
    for left, arrow, right, attributes in links:
        if attributes:
            arrow = _restyle(f"{left} {arrow} {right}", arrow, attributes)
        if arrow in ("->", "<-"):
            drawing.directed.append((left, right) if arrow == "->" else (right, left))
        elif arrow == "<->":
            drawing.bidirected.append((left, right))
        else:
            kind = "is undirected" if set(arrow) == {"-"} else "has an end of unknown direction"
            raise InputError(
                f"the edge {left} {arrow} {right} {kind}, so the graph is not one causal diagram. "
                "Write -> for a cause, or <-> for a hidden common cause."
            )
    return drawing


def _marks(name: str, attributes: Attributes, shapes: set[str], numbered: bool) -> list[str]:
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
    if "latent" not in roles:
        shape, style, label = (str(attributes.get(key)) for key in ("shape", "style", "label"))
        sign = f"drawn {style}" if re.search("dashed|dotted|invis", style) else ""
        if label.lower().startswith("unobserved confounder"):  # DoWhy's label
            sign = f'labelled "{label}"'
        if shape == "square" and len(shapes) > 1 and not sign:
            if not numbered or shapes != {"", "square"}:
                raise InputError(f"{name} is square, which to some means latent. {_SETTLE}")
            sign = "square, as causal-learn draws a latent"
        if sign:
            caution(f"{name} is {sign}, so it is read as latent. {_SETTLE}")
        elif shape in ("circle", "ellipse", "oval") and shapes & {"box", "rect", "rectangle"}:
            caution(f"{name} is round among boxes, yet is read as observed. {_SETTLE}")
        roles["latent"] = bool(sign)
    return [role for role in ("latent", "exposure", "outcome", "adjusted") if roles.get(role)]


def _roles(name: str, attributes: Attributes) -> dict[str, bool]:
    """Each role that the attributes speak of, and whether they grant it."""
    roles = {}
    for key, value in attributes.items():
        word, role = str(value).lower(), ROLES.get(key.lower())
        if value is None and role:
            roles[role] = True
        elif _KIND_KEY.fullmatch(key) and value is not None:
            roles |= {ROLES[w]: True for w in re.findall(r"[a-z]{2,}", word) if w in ROLES}
        elif role and (word in _YES or word in NO):
            roles[role] = word in _YES
        elif role and key not in ("source", "target"):  # Also a reference, or a link's window.
            raise InputError(f"{name} has {key}={value}; write yes or no")
        elif value is None or (word in _YES | NO and get_close_matches(key, ROLES, 1, 0.8)):
            close = nearest(key, _ROLE_WORDS)
            hint = f"Did you mean {close}?" if close else f"Marks: {listing(_ROLE_WORDS)}."
            raise InputError(f"{name} has the unknown mark [{key}]. {hint}")
    return roles


def caution(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)


def _restyle(edge: str, arrow: str, attributes: Attributes) -> str:
    """The arrow that an edge's attributes make of it."""
    words = {key.lower(): str(value).lower() for key, value in attributes.items()}
    for key, value in attributes.items():
        if key.lower() == "bidirected":
            arrow = arrow if str(value).lower() in NO else "<->"
        elif value is None or (ROLES.get(key) in ("latent", "selected") and words[key] in _YES):
            raise InputError(
                f"the edge {edge} has the mark [{key}], but only nodes take marks. "
                f"Give the node a statement of its own, as in `A [{key}]; A -> B`."
            )
    if "invis" in words.get("style", ""):
        raise InputError(f"the edge {edge} is invisible: remove it, or draw it if it is a cause")
    kinds = " ".join(word for key, word in words.items() if _KIND_KEY.fullmatch(key))
    if re.search("bi.?direct|<->", kinds):
        return "<->"
    if re.search("undirected|--(?!>)", kinds) or words.get("directed") in NO:
        return "--"
    if arrow not in ("->", "--") or not words.keys() & {"dir", "arrowhead"}:
        return "<->" if arrow == "<-" and words.get("dir") == "both" else arrow
    direction = words.get("dir", "forward" if arrow == "->" else "none")
    tail = words.get("arrowtail", "normal") if direction in ("back", "both") else "none"
    head = words.get("arrowhead", "normal") if direction in ("forward", "both") else "none"
    if "odot" in tail + head:
        return "o-o" if tail == head else "o->" if "odot" in tail else "<-o"
    drawn = "<" * (tail != "none") + "-" + ">" * (head != "none")
    return "--" if drawn == "-" else drawn
