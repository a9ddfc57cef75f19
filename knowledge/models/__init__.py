from knowledge.models import glossary, prices, references, tree, uploads
from knowledge.models.clock import Clock
from knowledge.models.documents import Document, Revision, Section, Source
from knowledge.models.folders import Folder, Grant, Level

__all__ = [
    "Clock",
    "Document",
    "Folder",
    "Grant",
    "Level",
    "Revision",
    "Section",
    "Source",
    "glossary",
    "prices",
    "references",
    "tree",
    "uploads",
]
