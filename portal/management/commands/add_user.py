import secrets
from typing import Any

from django.contrib.auth.models import Group, Permission, User
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandParser
from django.db import transaction

from knowledge.errors import Refused


class Command(BaseCommand):
    help = "Create a user and print their password, or add groups and roles to one who exists."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--group", action="append", default=[], help="join this group, created if need be")
        parser.add_argument("--admin", action="store_true", help="may read and manage everything")
        parser.add_argument("--reviewer", action="store_true", help="may review other people's walks")
        parser.add_argument("--reset-password", action="store_true", help="give an existing user a new password")

    @transaction.atomic
    def handle(self, *args: Any, name: str, group: list[str], admin: bool, reviewer: bool, **options: Any) -> None:
        name = User.normalize_username(name)
        user = User.objects.filter(username=name).first() or User(username=name)
        created = user.pk is None
        password = secrets.token_urlsafe(12) if created or options["reset_password"] else None
        if password:
            user.set_password(password)
        if admin:
            user.is_staff = user.is_superuser = True
        try:
            user.clean_fields(exclude=["password"])
            for group_name in group:
                Group(name=group_name.strip()).clean_fields()
        except ValidationError as error:
            field, (message, *_) = next(iter(error.message_dict.items()))
            raise Refused(
                f"That {'username' if field == 'username' else 'group name'} is not valid: {message}"
            ) from error
        user.save()
        user.groups.add(*(Group.objects.get_or_create(name=group_name.strip())[0] for group_name in group))
        if reviewer:
            reviewers = Group.objects.get_or_create(name="Reviewers")[0]
            reviewers.permissions.add(Permission.objects.get(content_type__app_label="agent", codename="review_walks"))
            user.groups.add(reviewers)
        self.stdout.write(f"{'Created' if created else 'Updated'} {name}.")
        if password:
            self.stdout.write(f"Password: {password}")
