"""Writing a project's schemas in the browser or through the API."""
