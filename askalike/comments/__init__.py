"""The bot: one comment on a new question, which names its likely originals.

`events` reads what a site sends. `policy` decides whether to speak and what to name, `markdown`
words it, and `answering` posts it through `conversations`. `preview` does the same for past
questions, and posts nothing. `feedback` reads what people made of a comment, `follow_up` acts on
that after each sync, and `stats` counts it.
"""
