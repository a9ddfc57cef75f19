from knowledge.models import glossary, prices, references, tree, uploads
from knowledge.models.documents import Document, Revision, Section, Source
from knowledge.models.folders import Folder, Grant, Level
from knowledge.models.versions import ContentMove, ContentVersion
