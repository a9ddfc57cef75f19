"""Who may know which marker word, worked out from a history without any of the product's code.

Every name and wording is a marker: zqf… a folder, zqk… a document's ID, zqt… its title, zqw… one of its wordings.
Where a person types one that they may not know, in a question or a reference, they type it in capitals.
"""

import re
from dataclasses import dataclass, field

MARKER = re.compile(r"zq[fktw][a-z]{3}")
READ, EDIT, MANAGE = 1, 2, 3
GROUPS = ("Staff", "HR", "Audit", "Board", "Managers")
PEOPLE = {"employee": ["Staff"], "manager": ["Staff", "Managers"], "reviewer": ["Audit"], "insider": GROUPS}


def title_of(key):
    return key.replace("zqk", "zqt")


@dataclass
class Place:
    parent: str | None
    restricted: bool
    grants: dict = field(default_factory=dict)


@dataclass
class Paper:
    folder: str
    wordings: dict = field(default_factory=dict)  # Each marker's effective date, in days from today.
    withdrawn: bool = False
    announced: set = field(default_factory=set)
    drafts: list = field(default_factory=list)  # Discarded ones too.


class Facts:
    def __init__(self):
        self.folders, self.documents = {}, {}
        self.groups = {name: set(groups) for name, groups in PEOPLE.items()}

    def note(self, step):
        match step:
            case "folder", name, parent, restricted:
                self.folders[name] = Place(parent, restricted)
            case "import", name, parent, group, key, word:
                self.folders[name] = Place(parent, True, {group: READ})
                self.documents[key] = Paper(name, {word: 0})
            case "grant", name, group, level:
                self.folders[name].grants[group] = level or 0
            case "restrict", name, restricted:
                self.folders[name].restricted = restricted
            case "reparent", name, parent:
                self.folders[name].parent = parent
            case "join", person, group:
                self.groups[person].add(group)
            case "leave", person, group:
                self.groups[person].discard(group)
            case "write", key, folder, word, days, *_:
                paper = self.documents.setdefault(key, Paper(folder))
                paper.wordings[word] = days
                paper.announced = set() if days > 0 else paper.announced  # All that are to come share one day.
            case "draft", key, folder, word:
                self.documents.setdefault(key, Paper(folder)).drafts.append(word)
            case "announce", key, word:
                self.documents[key].announced.add(word)
            case "retract" | "cancel", key:
                self.documents[key].announced.clear()
            case "move", key, folder:
                self.documents[key].folder = folder
            case "withdraw", key, withdrawn:
                self.documents[key].withdrawn = withdrawn

    def level(self, person, folder):
        place = self.folders[folder]
        inherited = 0 if place.restricted or not place.parent else self.level(person, place.parent)
        return max([inherited, *(place.grants.get(group, 0) for group in self.groups[person])])

    def lies_in(self, folder, other):
        return bool(folder) and (folder == other or self.lies_in(self.folders[folder].parent, other))

    def known(self, person, *, withdrawn=False, editing=False):
        """The markers that a reader may see. Editors also see what is withdrawn, drafted or unannounced."""
        if person == "root":
            return {*self.markers()}
        found = {name for name in self.folders if self.level(person, name)}
        for key, paper in self.documents.items():
            edits = editing and self.level(person, paper.folder) >= EDIT
            words = [word for word, days in paper.wordings.items() if days <= 0 or edits]
            words += paper.drafts if edits else []
            if words and paper.folder in found and (edits or withdrawn or not paper.withdrawn):
                found |= {key, title_of(key), *words}
            if paper.announced and paper.folder in found and not paper.withdrawn:
                found |= {key, *paper.announced}
        return found

    def markers(self):
        words = [word for paper in self.documents.values() for word in (*paper.wordings, *paper.drafts)]
        return [*self.folders, *self.documents, *map(title_of, self.documents), *words]
