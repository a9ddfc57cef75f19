from knowledge.models import glossary, prices, references, tree, uploads
from knowledge.models.documents import Document, Revision, Section, Source
from knowledge.models.folders import ContentMove, Folder, Grant, Level
from knowledge.models.versions import ContentVersion

__all__ = [
    "ContentMove",
    "ContentVersion",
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
