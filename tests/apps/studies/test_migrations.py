import pytest
from django.core.management import call_command

from apps.studies.models import Card


@pytest.mark.django_db(transaction=True)
def test_cards_from_before_own_models_take_their_items_outputs(build_study):
    build_study(design={"items": 8})
    call_command("migrate", "studies", "0001", verbosity=0)
    call_command("migrate", verbosity=0)
    assert [card.model_output for card in Card.objects.order_by("item__row")] == [0, 1] * 4
