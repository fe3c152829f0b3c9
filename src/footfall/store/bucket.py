"""A store's files under a prefix of an S3 bucket."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from mimetypes import guess_type
from typing import Any

import boto3
import botocore.session
from botocore import exceptions
from botocore.config import Config

from footfall.errors import FootfallError, SettingsError
from footfall.store.backend import Blob, Entry, StoreError, TooLargeError, UnavailableError

READ_SECONDS = 60
LOST_RACE = (409, 412)
UNSUPPORTED = (400, 501)
KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


class Bucket:
    def __init__(self, address: str, single_writer: bool = False) -> None:
        self.name, _, prefix = address.removeprefix("s3://").partition("/")
        self.prefix = prefix.rstrip("/") + "/" if prefix.strip("/") else ""
        self.single_writer = single_writer
        config = Config(
            connect_timeout=10,
            read_timeout=READ_SECONDS,
            retries={"mode": "standard"},
            # Several S3-compatible servers refuse uploads that carry the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._translating_errors("open", ""):
            session = botocore.session.get_session()
            if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
                # Left alone, boto3 calls a cloud metadata address whenever it finds no keys.
                session.get_component("credential_provider").remove("iam-role")
            try:
                self.client = boto3.Session(botocore_session=session).client("s3", config=config)
            except ValueError:
                raise SettingsError("AWS_ENDPOINT_URL or the region is malformed. Write https://host:port.") from None

    def address(self, key: str = "") -> str:
        return f"s3://{self.name}/{self.prefix}{key}"

    def get(self, key: str, limit: int | None = None) -> Blob | None:
        with self._translating_errors("read", key):
            try:
                reply = self.client.get_object(Bucket=self.name, Key=self.prefix + key)
            except self.client.exceptions.NoSuchKey:
                return None
            with reply["Body"]:
                if limit is not None and reply["ContentLength"] > limit:
                    raise TooLargeError(key, limit)
                return Blob(reply["Body"].read(), reply["ETag"])

    def put(self, key: str, data: bytes) -> None:
        with self._translating_errors("write", key):
            self._put(key, data)

    def swap(self, key: str, data: bytes, tag: str | None) -> bool:
        with self._translating_errors("write", key):
            if not self.single_writer:
                # MinIO writes on IfMatch to a key that does not exist, so the first write has its own condition.
                return self._put(key, data, **({"IfMatch": tag} if tag else {"IfNoneMatch": "*"}))
            present = self.get(key)
            return (present and present.tag) == tag and self._put(key, data)

    def delete(self, key: str) -> None:
        with self._translating_errors("delete", key):
            self.client.delete_object(Bucket=self.name, Key=self.prefix + key)

    def entries(self) -> list[Entry]:
        with self._translating_errors("list", ""):
            pages = self.client.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.prefix, Delimiter="/"
            )
            return [
                Entry(item["Key"].removeprefix(self.prefix), item["Size"], item["LastModified"].timestamp(), whole=True)
                for page in pages
                for item in page.get("Contents", [])
            ]

    def prepare(self) -> None:
        self.put(".probe", b"")
        if not self.single_writer and not self._honours_conditions():
            raise SettingsError(
                f"The server of {self.address()} has no conditional writes, so two runs at once could lose figures. "
                "If runs never overlap, set single_writer = true."
            )

    def _honours_conditions(self) -> bool:
        with self._translating_errors("write", ".probe"):
            try:
                return not (self._put(".probe", b"", IfNoneMatch="*") or self._put(".probe", b"", IfMatch='"0"'))
            except exceptions.ClientError as error:
                if _status(error) in UNSUPPORTED:
                    return False
                raise

    def _put(self, key: str, data: bytes, **condition: Any) -> bool:
        kind = guess_type(key)[0] or "application/octet-stream"
        try:
            self.client.put_object(Bucket=self.name, Key=self.prefix + key, Body=data, ContentType=kind, **condition)
        except exceptions.ClientError as error:
            if condition and _status(error) in LOST_RACE:
                return False
            raise
        return True

    @contextmanager
    def _translating_errors(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (exceptions.ClientError, exceptions.BotoCoreError) as error:
            # The libraries' own messages are never repeated: some quote keys and signed headers.
            kind, reason = self._diagnosis(error)
            raise kind(f"Could not {verb} {self.address(key)}: {reason}") from None

    def _diagnosis(self, error: Exception) -> tuple[type[FootfallError], str]:
        name = type(error).__name__
        if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
            return SettingsError, f"no keys were found. Set {KEYS}, or AWS_EC2_METADATA_DISABLED=false for an EC2 role."
        if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError | exceptions.IncompleteReadError):
            return UnavailableError, f"the server did not answer ({name}). Check AWS_ENDPOINT_URL and the network."
        if not isinstance(error, exceptions.ClientError):
            return SettingsError, f"boto3 is wrongly set up ({name}). Check the address and the AWS_* variables."
        code = error.response.get("Error", {}).get("Code")
        if code in ("NoSuchBucket", "InvalidBucketName"):
            return SettingsError, f"there is no bucket {self.name!r}. Create it, or correct the address."
        if _status(error) in (401, 403):
            return SettingsError, f"the server refused the key ({code}). Check {KEYS}, and their permissions."
        if _status(error) >= 500 or _status(error) in (408, 429):
            return UnavailableError, f"the server failed ({code}). Check its health and free space, then run again."
        return StoreError, f"the server answered {code}. Check the address, the region and the keys."


def _status(error: exceptions.ClientError) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"]
