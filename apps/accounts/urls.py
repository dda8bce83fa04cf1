from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from .forms import SignInForm
from .views import account, members, public

app_name = "accounts"
urlpatterns = [
    path("accounts/", account.account, name="account"),
    path(
        "accounts/login/",
        LoginView.as_view(template_name="accounts/login.html", authentication_form=SignInForm),
        name="login",
    ),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("accounts/forgotten/", public.forgotten_password, name="forgotten"),
    path(
        "accounts/reset/<slug:uidb64>/<slug:token>/",
        public.ChoosePasswordView.as_view(),
        name="reset",
    ),
    path("accounts/invitation/<slug:key>/", public.invitation, name="invitation"),
    path("projects/new/", members.new_project, name="new_project"),
    path("projects/<slug:project>/members/", members.members, name="members"),
]
