from django.urls import URLPattern, URLResolver, include, path

from annotator.api import (
    adjudication,
    agreement,
    guidelines,
    imports,
    items,
    labelling,
    people,
    projects,
    rounds,
    schemas,
)

in_round = [
    path("", rounds.OneRound.as_view()),
    path("progress/", rounds.Progress.as_view()),
    path("people/", rounds.People.as_view()),
    path("pause/", rounds.Pause.as_view()),
    path("close/", rounds.Close.as_view()),
    path("reopen/", rounds.Reopen.as_view()),
    path("return-tasks/", rounds.ReturnTasks.as_view()),
    path("close-short/", rounds.CloseShort.as_view()),
    path("reopen-short/", rounds.ReopenShort.as_view()),
    path("schema/", schemas.OfRound.as_view()),
    path("guidelines/", guidelines.OfRound.as_view()),
    path("agreement/", agreement.Agreement.as_view()),
    path("agreement/disputed/", agreement.Disputed.as_view()),
    path("agreement/download/", agreement.Download.as_view()),
]
in_project: list[URLPattern | URLResolver] = [
    path("schemas/", schemas.OfProject.as_view()),
    path("items/", items.Items.as_view()),
    path("items/<int:pk>/", items.OneItem.as_view()),
    path("items/<int:pk>/history/", items.History.as_view()),
    path("items/import/", imports.ImportItems.as_view()),
    path("answers/import/", imports.ImportAnswers.as_view()),
    path("faults/<slug:key>/", imports.Faults.as_view(), name="api_faults"),
    path("members/", people.Members.as_view()),
    path("members/<int:pk>/", people.Member.as_view()),
    path("members/<int:pk>/reset-password/", people.ResetPassword.as_view()),
    path("invitations/", people.Invitations.as_view()),
    path("invitations/<int:pk>/", people.Invitation.as_view()),
    path("guidelines/", guidelines.Versions.as_view()),
    path("guidelines/<int:pk>/", guidelines.Version.as_view()),
    path("guidelines/<int:pk>/revise/", guidelines.Revise.as_view()),
    path("guidelines/<int:pk>/changes/", guidelines.Changes.as_view()),
    path("rounds/", rounds.Rounds.as_view()),
    path("rounds/<int:pk>/", include(in_round)),
    path("adjudication/", adjudication.Undecided.as_view()),
    path("adjudication/overview/", adjudication.Overview.as_view()),
    path("adjudication/decisions/", adjudication.Decisions.as_view()),
    path("adjudication/<int:task>/<slug:question>/", adjudication.Decide.as_view()),
]

# The labelling loop comes first, since every answer is matched against this list.
urlpatterns = [
    path("rounds/<int:pk>/next/", labelling.Next.as_view()),
    path("assignments/<int:pk>/answer/", labelling.Answer.as_view()),
    path("assignments/<int:pk>/skip/", labelling.Skip.as_view()),
    path("assignments/<int:pk>/", labelling.OneAssignment.as_view()),
    path("rounds/<int:pk>/assignments/", labelling.History.as_view()),
    path("rounds/<int:pk>/tally/", labelling.Tally.as_view()),
    path("schemas/", schemas.BuiltIn.as_view()),
    path("projects/", projects.Projects.as_view()),
    path("projects/<slug:slug>/", include(in_project)),
]
