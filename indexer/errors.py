"""The failures that users can do something about."""


class AskalikeError(Exception):
    """Bad input or a failed operation. The message gives the cause and the next step."""


class UnknownQuestionError(AskalikeError):
    """No question in the index has the id."""


class EngineError(AskalikeError):
    """The search engine is down, refused the request or answered only in part."""


class IndexBusyError(AskalikeError):
    """Another writer holds the index."""
