from django import template

from agent.history.visibility import is_reviewer

register = template.Library()
register.filter(is_reviewer)
