"""A private certificate authority, for servers on loopback."""

import ssl


class Authority:
    """`file` is what a client trusts. `server_file` holds the key and certificate of 127.0.0.1."""

    def __init__(self, folder):
        import trustme

        authority = trustme.CA()
        self.file, self.server_file = folder / "authority.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.file)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.server_file)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server_file)
        return context
