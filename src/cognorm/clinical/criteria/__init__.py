"""Classification rules, such as Jak and Bondi's. They classify scores; they do not diagnose."""
