FROM python:3.13-slim-trixie

# pg_dump, pg_restore and psql, for `tadoru backup` and `tadoru restore`.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY deploy/requirements.txt .
RUN pip install --no-cache-dir --no-deps --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . && pip check

RUN useradd --uid 10001 --create-home --home-dir /var/lib/tadoru tadoru
USER 10001
WORKDIR /var/lib/tadoru
ENV TADORU_HOME=/var/lib/tadoru PYTHONUNBUFFERED=1

EXPOSE 8000
CMD ["tadoru", "serve", "--host", "0.0.0.0"]
