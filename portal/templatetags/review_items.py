from django import template
from django.contrib.auth.models import User

from knowledge.models import Document
from knowledge.references import reviewing

register = template.Library()


@register.simple_tag
def open_review_items(user: User, document: Document) -> int:
    return reviewing.items_for(user).filter(document=document).count()
