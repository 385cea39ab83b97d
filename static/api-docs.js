const docs = document.getElementById("api-docs");

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = docs.dataset.csrf;
    return request;
  },
});
