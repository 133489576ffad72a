"""Made-up, model-labelled mail, written by the standard library."""

import mailbox
from email.message import EmailMessage

BODIES = {
    "spam": [
        "claim your free casino bonus prize",
        "free bonus prize today",
        "win cash, free pills",
    ],
    "ham": ["the agenda for the meeting", "minutes of the meeting", "lunch à la café on Monday"],
}


def letter(body, subject="hello", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Ann <ann@example.org>", subject
    message["Date"] = "Mon, 04 Jan 2027 10:00:00 +0000"
    message.set_content(body, **options)
    return message


def fill(box, bodies):
    for body in bodies:
        box.add(letter(body))
    box.close()


def write_maildirs(folder):
    folder.mkdir()
    for label, bodies in BODIES.items():
        fill(mailbox.Maildir(folder / label), bodies)
    return folder
