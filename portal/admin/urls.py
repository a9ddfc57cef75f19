"""The admin's own pages. Django serves the lists, and the forms for folders, uploads and people."""

from portal.admin import editor, folders, home, questions, references, revisions, tree, uploads

PAGES = [
    ("", home.home, "index"),
    ("knowledge/folder/<int:pk>/", folders.detail, "knowledge_folder_detail"),
    ("knowledge/folder/<int:pk>/people/", folders.people, "knowledge_folder_people"),
    ("knowledge/document/add/", editor.add, "knowledge_document_add"),
    ("knowledge/document/references/", references.listing, "knowledge_document_references"),
    ("knowledge/document/<int:pk>/", revisions.detail, "knowledge_document_detail"),
    ("knowledge/document/<int:pk>/change/", editor.change, "knowledge_document_change"),
    ("knowledge/document/<int:pk>/revisions/<int:number>/", revisions.detail, "knowledge_document_detail"),
    ("knowledge/document/<int:pk>/revisions/<int:number>/compare/", revisions.compare, "knowledge_document_compare"),
    ("knowledge/document/<int:pk>/revisions/<int:number>/restore/", revisions.restore, "knowledge_document_restore"),
    ("knowledge/document/<int:pk>/revisions/<int:number>/cancel/", revisions.cancel, "knowledge_document_cancel"),
    ("knowledge/upload/<int:pk>/", uploads.detail, "knowledge_upload_detail"),
    ("knowledge/upload/<int:pk>/files/<int:index>/", uploads.file, "knowledge_upload_file"),
    ("knowledge/node/", tree.roots, "knowledge_node_changelist"),
    ("knowledge/node/queue/", tree.queue, "knowledge_node_queue"),
    ("knowledge/node/queue/<int:pk>/", tree.compile_status, "knowledge_node_compile"),
    ("knowledge/node/skills/", tree.skills, "knowledge_node_skills"),
    ("knowledge/node/<str:id>/", tree.node, "knowledge_node_detail"),
    ("agent/savedquestion/rerun/", questions.rerun_all, "agent_savedquestion_rerun"),
]
