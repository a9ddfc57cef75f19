"""Random histories of a company, and their twins. A step is a verb, its subject and more: see `World.do`."""

import os
from itertools import cycle, product
from random import Random

from tests.guarantees.facts import MANAGE, READ, Facts, title_of

WORDS = ["leave", "travel", "bonus", "salary", "laptop", "overtime", "pension", "safety", "training", "allowance"]
CHANGES = ("grant", "restrict", "restrict", "reparent", "move", "move", "withdraw", "membership")


def seeds():
    """GUARANTEE_SEEDS=100 runs the first hundred, and GUARANTEE_SEEDS=7-8 only the seventh."""
    return range(*map(int, os.environ.get("GUARANTEE_SEEDS", "1").split("-")))


class History:
    """Some folders are `sealed`: only the Board ever reads them. Anything can happen to the others."""

    def __init__(self, seed, rounds=5):
        self.random, self.facts, self.steps, self.sealed = Random(seed), Facts(), [], set()
        self.names = ["".join(letters) for letters in product("bcfhjkmnpqrvxz", repeat=3)]
        self.random.shuffle(self.names)
        self.suffixes = cycle(["pdf", "md", "pdf", "jsonl", ""])
        top, home = self.name("f"), self.name("f")
        self.add(("folder", top, None, False), ("grant", top, "Staff", READ), ("grant", top, "Audit", READ))
        self.add(("folder", home, top, self.chance(0.3)), ("grant", home, "Managers", MANAGE))
        for sealed in (False, True, False, False):
            self.new_folder(sealed)
        for _ in range(10):
            self.write(self.chance(0.2), new=True)
        self.add(("compile",))
        for _ in range(rounds):
            self.round()
        for sealed in (False, True, False):
            self.look_ahead(sealed)
        self.add(("compile",), self.question("insider"), self.question("employee"), self.change(), self.change())

    def round(self):
        sealed = self.chance(0.4)
        self.write(sealed, new=self.chance(0.4))
        self.add(("pin", self.random.choice([*self.folders(sealed), *self.documents(sealed)])))
        if self.chance(0.3):
            self.new_folder(sealed=True)
        self.add(self.change(self.chance(0.25)))
        match self.random.randrange(5):
            case 0:
                self.add(("compile",))
            case 1:
                self.add(("half compile", self.random.randint(1, 3)))
            case 2:
                self.add(("during", ("compile",), self.change()))
            case 3:
                self.add(("during", self.question("employee"), self.change()))
            case 4:
                self.add(self.question(self.random.choice(["employee", "insider"])))

    def look_ahead(self, sealed):
        """A wording is scheduled and another is drafted. People ask about them, and either may be called off."""
        pick = self.random.choice
        self.write(sealed, new=self.chance(0.3), days=30)
        _verb, key, folder, word, *_rest = self.steps[-1]
        self.add(("announce", key, word), ("ask what changes", "insider"), ("ask what changes", "employee"))
        self.add(("ask ahead", "manager"), ("ask ahead", "root"), *pick([[], [("retract", key)], [("cancel", key)]]))
        key, word = self.name("k", sealed) if self.chance(0.5) else key, self.name("w")
        folder = folder if sealed else pick([folder, self.folders(False)[1]])
        self.add(("draft", key, folder, word), ("try", key, word), *pick([[], [("discard", key, word)]]))

    def new_folder(self, sealed):
        name = self.name("f", sealed)
        parent = self.random.choice([None, *self.folders(False) * 2, *(self.folders(True) if sealed else ())])
        if sealed and self.chance(0.5):
            self.add(("import", name, parent, "Board", self.name("k", sealed), self.name("w")))
            return
        restricted = self.chance(0.3) or (sealed and parent not in self.sealed)
        group = "Board" if sealed else self.random.choice(["Staff", "HR", "HR", "Audit"])
        self.add(("folder", name, parent, restricted), ("grant", name, group, READ))

    def write(self, sealed, new, days=None):
        pick, known = self.random.choice, self.documents(sealed)
        key = self.name("k", sealed) if new or not known else pick(known)
        folder = pick(self.folders(sealed) + self.folders(sealed)[:2] * 2)  # Crowded folders get topics.
        days = days or pick([-60, -20, 0, 30] if key in known else [-90, -90, -90, -90, 0, 30])
        shape = pick([1, 1, 2, 5]), self.words(4), title_of(pick([key, *self.facts.documents]))
        self.add(("write", key, folder, self.name("w"), days, *shape, next(self.suffixes)))

    def change(self, sealed=False):
        """A step that may take something from somebody."""
        pick, facts = self.random.choice, self.facts
        folder, other = pick(self.folders(sealed)[not sealed :]), pick(self.folders(sealed))
        key = pick(self.documents(sealed) or [None])
        match pick(CHANGES):
            case "restrict" if not sealed:
                return "restrict", folder, not facts.folders[folder].restricted
            case "reparent" if not facts.lies_in(other, folder):
                return "reparent", folder, other
            case "move" if key:
                return "move", key, other
            case "withdraw" if key:
                return "withdraw", key, not facts.documents[key].withdrawn
            case "membership" if not sealed:
                return "leave" if "HR" in facts.groups["employee"] else "join", "employee", "HR"
        return "grant", folder, "Board" if sealed else pick(["Staff", "HR", "Audit"]), pick([READ, None])

    def question(self, person):
        return "ask", person, self.words(2)

    def add(self, *steps):
        for step in steps:
            self.steps.append(step)
            self.facts.note(step[2] if step[0] == "during" else step)

    def name(self, kind, sealed=False):
        name = f"zq{kind}{self.names.pop()}"
        self.sealed |= {name} if sealed else set()
        return name

    def folders(self, sealed):
        return [name for name in self.facts.folders if (name in self.sealed) == sealed]

    def documents(self, sealed):
        return [key for key, paper in self.facts.documents.items() if paper.wordings and (key in self.sealed) == sealed]

    def words(self, count):
        return " ".join(self.random.choices(WORDS, k=count))

    def chance(self, share):
        return self.random.random() < share

    def calm(self):
        """The steps, with no compile cut into: where that happens is a matter of time, which other folders take up."""
        steps = [each for step in self.steps for each in (step[1:] if step[:2] == ("during", ("compile",)) else [step])]
        return [step for step in steps if step[0] != "half compile"]

    def unsealed(self):
        """The calm steps of a company that never had the sealed folders."""
        return [step for step in self.calm() if not self.sealed.intersection(step[1:2])]

    def only_for(self, person):
        """The steps to a company that only ever had what this person may read in the end."""
        facts, known = self.facts, self.facts.known(person)
        folders = [name for name in facts.folders if name in known]
        steps = [("folder", name, None, facts.folders[name].restricted) for name in folders]
        for name in folders:
            parent = facts.folders[name].parent
            steps += [("grant", name, "Staff", READ), ("reparent", name, parent if parent in known else None)]
        writes = [step for step in self.steps if step[0] == "write" and step[1] in known]
        steps += [("write", key, facts.documents[key].folder, *rest) for _, key, _, *rest in writes]
        return steps + [
            ("announce", key, word) for _, key, _, word, *_ in writes if word in facts.documents[key].announced
        ]
