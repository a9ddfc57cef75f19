from knowledge.models import announcements, glossary, prices, references, review_items, tree, uploads
from knowledge.models.changes import Change, ChangeSet, Remark
from knowledge.models.documents import Document, Revision, Section, Source
from knowledge.models.folders import Folder, Grant, Level
from knowledge.models.versions import ContentMove, ContentVersion
