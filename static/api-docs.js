// Swagger UI, with the token taken from the page's own field.
const root = document.getElementById("api");

SwaggerUIBundle({
  domNode: root,
  url: root.dataset.document,
  deepLinking: true,
  docExpansion: "none",
  defaultModelsExpandDepth: -1,
  defaultModelExpandDepth: 4,
  tryItOutEnabled: true,
  validatorUrl: null,
  requestInterceptor(request) {
    const token = document.getElementById("token").value.trim().replace(/^Token\s+/, "");
    if (token && !request.loadSpec) request.headers.Authorization = `Token ${token}`;
    return request;
  },
});

const dark = matchMedia("(prefers-color-scheme: dark)");
const follow = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", follow);
follow();
