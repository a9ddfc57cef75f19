"""The Django project: settings, accounts, pages, API and embedded servers."""
