from django.urls import include, path

from annotator.care import api_leads, api_raters, views_leads, views_raters

pages = [
    path("consent/", views_raters.give_consent, name="consent"),
    path("preferences/", views_raters.set_preferences, name="preferences"),
    path("well-being/", views_leads.well_being, name="well_being"),
    path("well-being/consent/", views_leads.consent_text, name="consent_text"),
    path("well-being/consent/<int:pk>/", views_leads.consent_version, name="consent_version"),
    path("well-being/consents/", views_leads.consents, name="consents"),
    path("well-being/consents/download/", views_leads.download_consents, name="download_consents"),
    path("well-being/demographics/", views_leads.download_demographics, name="download_demographics"),
]
routes = [
    path("consent/", api_raters.OwnConsent.as_view()),
    path("preferences/", api_raters.OwnPreferences.as_view()),
    path("demographics/", api_raters.OwnDemographics.as_view()),
    path("support/", api_raters.Support.as_view()),
    path("well-being/", api_leads.WellBeing.as_view()),
    path("well-being/defaults/", api_leads.Defaults.as_view()),
    path("consent-texts/", api_leads.ConsentTexts.as_view()),
    path("consent-texts/<int:pk>/", api_leads.OneConsentText.as_view()),
    path("consent-texts/stop/", api_leads.StopAsking.as_view()),
    path("consents/", api_leads.Consents.as_view()),
    path("consents/missing/", api_leads.Unanswered.as_view()),
    path("consents/download/", api_leads.DownloadConsents.as_view()),
    path("demographics/download/", api_leads.DownloadDemographics.as_view()),
]
urlpatterns = [path("p/<slug:slug>/", include(pages)), path("api/v1/projects/<slug:slug>/", include(routes))]
