"""What boto3's errors mean to whoever runs footfall. Their own texts are never repeated: some quote keys."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from botocore import exceptions

from footfall.errors import FootfallError, SettingsError
from footfall.store.backend import ArchivedError, StoreError, UnavailableError

Diagnosis = tuple[type[FootfallError], str]  # the error to raise, and its cause and remedy

KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
EXPIRED = (
    "the temporary keys have expired, or could not be renewed ({code}). Sign in again, or renew AWS_SESSION_TOKEN. "
    "A schedule needs keys that last, or a role that renews them."
)
BY_CODE: dict[tuple[str, ...], Diagnosis] = {
    ("NoSuchBucket", "InvalidBucketName"): (
        SettingsError,
        "there is no bucket {bucket!r}. Create it, or correct the address.",
    ),
    ("PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion"): (
        SettingsError,
        "the bucket is in another region ({code}). Set AWS_DEFAULT_REGION to its own, and check AWS_ENDPOINT_URL.",
    ),
    ("ExpiredToken", "TokenRefreshRequired"): (SettingsError, EXPIRED),
    ("InvalidToken", "InvalidTokenId"): (
        SettingsError,
        "the server refused AWS_SESSION_TOKEN ({code}). Renew it, or unset it if it is left from other keys.",
    ),
    ("InvalidObjectState",): (
        ArchivedError,
        "it is archived. Restore it, and keep the bucket's lifecycle rules from archiving it again.",
    ),
    ("RequestTimeout", "IncompleteBody", "BadDigest", "XAmzContentSHA256Mismatch", "OperationAborted"): (
        UnavailableError,
        "the request did not get through whole ({code}). Check the network, then run again.",
    ),
}
UNRENEWED = (exceptions.SSOError, exceptions.TokenRetrievalError, exceptions.CredentialRetrievalError)


def status(error: exceptions.ClientError) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"]


def diagnosis(error: Exception, bucket: str) -> Diagnosis | None:
    """None for an error that is not boto3's."""
    name = type(error).__name__
    if isinstance(error, exceptions.ClientError):
        return _of_reply(error, bucket)
    if isinstance(error, UNRENEWED) or (isinstance(error, RuntimeError) and "still expired" in str(error)):
        return SettingsError, EXPIRED.format(code=name)
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return SettingsError, f"no keys were found. Set {KEYS}, or AWS_EC2_METADATA_DISABLED=false for an EC2 role."
    if isinstance(error, exceptions.SSLError):
        remedy = "Check that AWS_ENDPOINT_URL speaks https, and name a private authority's file in AWS_CA_BUNDLE."
        return UnavailableError, f"no secure connection could be made. {remedy}"
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError | exceptions.IncompleteReadError):
        return UnavailableError, f"the server did not answer ({name}). Check AWS_ENDPOINT_URL and the network."
    if isinstance(error, exceptions.BotoCoreError):
        return SettingsError, f"boto3 is wrongly set up ({name}). Check the address and the AWS_* variables."
    return None


def _of_reply(error: exceptions.ClientError, bucket: str) -> Diagnosis:
    code = error.response.get("Error", {}).get("Code")
    if code == "RequestTimeTooSkewed":
        return SettingsError, f"this machine's clock is {_skew(error)} the server's. Set the wrong one, as with NTP."
    for codes, (kind, reason) in BY_CODE.items():
        if code in codes:
            return kind, reason.format(code=code, bucket=bucket)
    if status(error) in (401, 403):
        return SettingsError, f"the server refused the key ({code}). Check {KEYS}, and their permissions."
    if status(error) >= 500 or status(error) in (408, 429):
        return UnavailableError, f"the server failed ({code}). Check its health and free space, then run again."
    return StoreError, f"the server answered {code}. Check the address, the region and the keys."


def _skew(error: exceptions.ClientError) -> str:
    try:
        lead = datetime.now(UTC) - parsedate_to_datetime(error.response["ResponseMetadata"]["HTTPHeaders"]["date"])
    except (KeyError, TypeError, ValueError):  # the server did not give its time
        return "too far from"
    return f"{abs(lead.total_seconds()) / 60:,.0f} minutes {'ahead of' if lead.total_seconds() > 0 else 'behind'}"
