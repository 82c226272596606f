if part:

    # With a command and no output it always runs, and so does the hook.
    rule next_part:
        """What `ringpool run` asks for, until no observation is left waiting."""
        input:
            part.files(),
        shell:
            "true"

    onsuccess:
        part.finish()
