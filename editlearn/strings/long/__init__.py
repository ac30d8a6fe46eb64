"""Private: one long pair, in pieces and in linear memory."""
