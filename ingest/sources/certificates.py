"""Which servers' certificates are trusted, and what to say when one is not."""

import ssl


def trusted() -> ssl.SSLContext:
    """Trust what httpx does, and also the system's authorities, where a company installs its own."""
    import httpx

    try:
        context = httpx.create_ssl_context()
    except OSError:
        raise OSError("SSL_CERT_FILE must name a file of certificates in PEM format") from None
    context.load_default_certs()
    return context


def distrust(error: BaseException | None) -> str | None:
    """If this error comes from a certificate that failed its check, say so, to follow the server's name."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"has a certificate that is not trusted ({error.verify_message.rstrip('.')}). "
            "For a private authority, set SSL_CERT_FILE to its certificate"
        )
    return distrust(error.__cause__ or error.__context__) if error else None
