"""Few labelled rows: keysift beside a frozen sentence encoder and SetFit."""
