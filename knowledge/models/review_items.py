from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.documents import Document, Revision


class ReviewItem(models.Model):
    """Something that the editors of a document should look at. It stays until one of them closes it."""

    class Kind(models.TextChoices):
        REFERS = "refers", _("It refers to an article that has changed.")
        FIGURE = "figure", _("It repeats a figure that has changed.")
        RENUMBERED = "renumbered", _("It refers to an article by a number that has changed.")
        UNDONE = "undone", _("A scheduled revision was written before this wording, and will replace it.")
        REDATED = "redated", _("The upgrade corrected when a revision is in force.")
        HIDDEN = "hidden", _("A file was imported with an earlier date than the wording in force, and is not in force.")
        DUPLICATE = "duplicate", _("Another document in this folder has the same title, and both answer.")

    kind = models.CharField(max_length=10, choices=Kind.choices)
    document = models.ForeignKey(Document, models.CASCADE, related_name="review_items")
    section = models.TextField(blank=True)  # The ID of the section to look at.
    cause = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    cause_section = models.TextField(blank=True)
    withdrawal = models.BooleanField(default=False)  # The cause's document was withdrawn or has ended.
    # For UNDONE, the scheduled revision. The item goes with it, as it does with its cause.
    undone_by = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    words = models.TextField(blank=True)  # The reference or figure, as it stands in the section to look at.
    raised = models.DateTimeField(auto_now_add=True)
    closed = models.DateTimeField(null=True, blank=True)
    closed_by = models.CharField(max_length=150, blank=True)
