"""What can go wrong for a user. Each message names the cause and the remedy."""


class FootfallError(Exception):
    """The job could not be done."""

    exit_status = 1


class SettingsError(FootfallError, ValueError):
    """A setting or an argument is wrong."""

    exit_status = 2


class DataError(FootfallError, ValueError):
    """The figures cannot be read or used."""

    exit_status = 3
