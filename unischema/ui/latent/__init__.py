"""The Latent space page: neighbours on a map, implications and topics."""
