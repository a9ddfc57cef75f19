"""The product's settings in a home of their own, with nothing inherited that could reach a real service."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("TADORU_", "ANTHROPIC_", "AWS_", "GOOGLE_", "CLOUD_ML_", "DATABASE_URL", "REDIS_URL")):
        del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["TADORU_HOME"] = tempfile.mkdtemp(prefix="tadoru-tests-")
atexit.register(shutil.rmtree, os.environ["TADORU_HOME"], ignore_errors=True)

from portal.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
