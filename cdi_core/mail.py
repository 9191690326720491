"""Plain-text mail over SMTP."""

import smtplib
import ssl
from collections.abc import Sequence
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

from cdi_core.errors import CdiError, excerpt
from cdi_core.settings import Settings


class MailServerError(CdiError):
    """No mail can be sent now."""


def send(settings: Settings, recipients: Sequence[str], subject: str, text: str) -> list[str]:
    """Returns the recipients that the server refused."""
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = settings.mail_from, ", ".join(recipients), subject
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=settings.mail_from.rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text)
    server = urlsplit(settings.smtp_url or "")
    try:
        address = server.hostname or "", server.port or 0
        secure = server.scheme == "smtps"
        with (
            smtplib.SMTP_SSL(*address, timeout=30, context=ssl.create_default_context())
            if secure
            else smtplib.SMTP(*address, timeout=30) as smtp
        ):
            if server.username:
                # A password never travels in the clear.
                if not secure:
                    smtp.starttls(context=ssl.create_default_context())
                smtp.login(unquote(server.username), unquote(server.password or ""))
            return list(smtp.send_message(message))
    except smtplib.SMTPRecipientsRefused as error:
        if all(code >= 500 for code, _ in error.recipients.values()):
            return list(error.recipients)
        raise CdiError(f"The mail server put off the mail to {message['To']}, which is tried again.") from error
    except smtplib.SMTPDataError as error:
        raise CdiError(f"The mail to {message['To']} was refused: {excerpt(str(error), 200)}.") from error
    except (OSError, ValueError) as error:
        raise MailServerError(f"Mail cannot be sent: {excerpt(str(error), 200)}. Check CDI_SMTP_URL.") from error
