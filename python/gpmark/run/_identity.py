"""Whether a stored run or experiment is of the same problem, algorithm and monitors."""

import warnings
from typing import Any, NamedTuple, Self, TypeAlias

from gpmark.run._facts import compiler_of, facts_of

Facts: TypeAlias = dict[str, Any]
"""A flat table that JSON can hold, such as {"algorithm.max_size": 300}."""

VARIES = "<changes during a run>"


class Identity(NamedTuple):
    facts: Facts
    defaults: frozenset[str]
    """The facts that are at their default, which an earlier release may not have known of."""

    @classmethod
    def of(cls, **parts: object) -> Self:
        found = [fact for name, part in parts.items() for fact in facts_of(name, part)]
        defaults = frozenset(fact.path for fact in found if fact.is_default)
        return cls({fact.path: fact.value for fact in found}, defaults)

    def difference(self, stored: Facts) -> str | None:
        """The first way in which this is not what was stored, in words.

        Code that another version of Python compiled cannot be compared, and gives a warning.
        """
        varying = tuple(f"{path}." for path, value in stored.items() if value == VARIES)
        recompiled = self._recompiled(stored)
        for path in stored | self.facts:
            is_new = path not in stored and path in self.defaults
            if is_new or path in recompiled or f"{path}.".startswith(varying):
                continue
            old, new = (repr(f[path]) if path in f else "absent" for f in (stored, self.facts))
            if old == new:
                continue
            if compiler_of(stored.get(path)) and compiler_of(self.facts.get(path)):
                return f"the code of {path} has changed"
            return f"{path} was {old} and is now {new}"
        if recompiled:
            compiler = compiler_of(stored[next(iter(recompiled))])
            notice = f"the code of {', '.join(recompiled)} was stored under {compiler}"
            warnings.warn(f"{notice}, and is taken to be unchanged", RuntimeWarning, stacklevel=2)
        return None

    def settled(self, stored: Facts) -> Facts:
        """`stored`, with what has changed since marked as state, such as a hook's own counter."""
        return {
            path: value if self.facts.get(path, VARIES) == value else VARIES
            for path, value in (stored | self._recompiled(stored)).items()
        }

    def _recompiled(self, stored: Facts) -> Facts:
        """The facts of code that were stored under another version of Python, as they are now."""
        return {
            path: value
            for path, value in self.facts.items()
            if (now := compiler_of(value)) and compiler_of(stored.get(path)) not in (None, now)
        }
