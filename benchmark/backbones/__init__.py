"""Networks, trained from scratch or standing on a frozen encoder."""
