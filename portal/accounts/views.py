from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from knowledge.errors import Refused
from portal.accounts import tokens
from portal.guard import SignedIn


class SignIn(views.LoginView):
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(single_sign_on=bool(settings.OIDC_ISSUER), **kwargs)


class ChangePassword(SuccessMessageMixin[Any], views.PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = "/"
    success_message = _("Your password has been changed.")


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What it is for"), max_length=100)
    # Tokens are short-lived, since only a sign-in tells us that someone has left a group or the company.
    days = forms.IntegerField(label=_("Days until it expires"), min_value=1, max_value=90, initial=30)
    may_write = forms.BooleanField(label=_("Let it change documents that I may edit"), required=False)


def token_list(request: SignedIn) -> HttpResponse:
    user, form, secret = request.user, TokenForm(request.POST or None), ""
    if form.is_valid():
        try:
            secret, form = tokens.issue(user, **form.cleaned_data), TokenForm()
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context = {"form": form, "secret": secret, "tokens": user.tokens.all(), "now": timezone.now()}
    return render(request, "accounts/tokens.html", {**context, "address": request.build_absolute_uri("/")})


@require_POST
def revoke_token(request: SignedIn, pk: int) -> HttpResponse:
    tokens.revoke(request.user, pk)
    return redirect("tokens")
