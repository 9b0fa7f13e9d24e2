"""What a sample says of positivity, in words: the finding, and the groups behind it."""

from math import ceil, floor, log10

from posverify.decide.effect import Effect
from posverify.decide.sampled import Group
from posverify.decide.violations import percent, spelled
from posverify.errors import listing
from posverify.report.blocks import IN_JSON, Blocks, Grid, more
from posverify.tasks.disclosure import Disclosure

_MOST_GROUPS = 12
_LONGEST_HISTORY = 32


def groups(shown: Disclosure) -> list[Group]:
    """The declared ones, and then the largest."""
    found = (group for search in shown.searches for group in search.groups)
    return sorted(shown.groups(found), key=lambda g: (not g.declared, -g.people))


def finding(shown: Disclosure) -> str:
    """One or two sentences, or nothing if the table is no sample."""
    findings = {search.finding for search in shown.searches}
    if found := groups(shown):
        fails = "nearly fails" if all(group.with_level for group in found) else "fails"
        many = f" in {len(found):,} groups. For one, " if len(found) > 1 else ": "
        return f"Positivity {fails}{many}{claim(found[0])} ({_counts(found[0], shown)})."
    if "rare" in findings and not any(search.groups for search in shown.searches):
        return "Positivity fails for those least likely to have the level, in no simple group."
    if findings & {"rare", "declared"}:
        return "Positivity fails, in a group that is too small to describe."
    # With no covariate in the formula there were no groups to try, and the verdict says it all.
    if not any(search.covariates for search in shown.searches):
        return ""
    needed = f"a needed level of {listing(shown.result.query.treatments, 4)}"
    if "sparse" in findings:
        empty = any(effect.violations.gaps for effect in shown.whole.leading)
        chance = " The data are only sparse, as chance would leave them."
        return f"No group lacks {needed}.{chance * empty}"
    return f"Positivity holds: no group lacks {needed}."


def is_sparse(effect: Effect, shown: Disclosure) -> bool:
    """Whether groups were tried, and chance explains the strata that this effect lacks."""
    found = [effect.positivity] if effect.positivity else shown.searches
    return bool(found) and all(one.finding == "sparse" and one.covariates for one in found)


def claim(group: Group) -> str:
    verb = "is rare" if group.with_level else "never occurs"
    verb = "is declared impossible" if group.declared else verb
    who = f" where {_who(group)}" if group.where else _who(group).removeprefix("everyone,")
    return f"{spelled(group.treatment)} {verb}" + who * (who != "everyone")


def group_blocks(shown: Disclosure) -> Blocks:
    found, header = groups(shown), ["group", "level", "who had it", "chance at most (95%)"]
    if len(shown.result.query.treatments) > 1:
        header.append("would reach it")
    rows = [
        [_who(g), spelled(g.treatment), _counts(g, shown), _limit(g, shown), percent(g.share)]
        for g in found[:_MOST_GROUPS]
    ]
    yield Grid(header, [row[: len(header)] for row in rows], folds=True)
    yield more(found, _MOST_GROUPS, IN_JSON)


def _who(group: Group) -> str:
    if not group.among:
        return group.rule
    among = f"with {spelled(group.among)}"
    among = among if len(among) <= _LONGEST_HISTORY else "still on the regime"
    return f"{group.rule}, among those {among}"


def _counts(group: Group, shown: Disclosure) -> str:
    few = shown.is_small(group.with_level)
    had = f"fewer than {shown.least}" if few else f"{group.with_level:,}"
    nearly_all = shown.is_small((shown.count({}) or 0) - group.people) if shown.guarded else False
    size = f"about {shown.rounded(group.people):,}" if nearly_all else f"{group.people:,}"
    return f"{had} of {size} people" + " who would get it" * group.targeted


def _limit(group: Group, shown: Disclosure) -> str:
    """Rounded up, and coarsely where its digits would give a small count away."""
    if group.declared or not group.at_most:
        return "declared"
    step = 10.0 ** (floor(log10(group.at_most)) - (not shown.is_small(group.with_level)))
    return f"{100 * ceil(group.at_most / step) * step:.3g}%"
