import os

from django.core.wsgi import get_wsgi_application

from counterscope.core.bulk import WEB_SERVER

os.environ["PGAPPNAME"] = WEB_SERVER
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "counterscope_site.settings")
application = get_wsgi_application()
