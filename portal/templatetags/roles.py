from django import template

from agent.viewing import is_reviewer

register = template.Library()
register.filter(is_reviewer)
