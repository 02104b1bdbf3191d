/* Writes the pages of made-up games in the scratch folder. */
#pragma once

/* game.html and frozen.html */
void write_story_pages(void);
/* long.html: 144 frames a second with display times, and a hitch every two seconds. */
void write_ten_minute_page(void);
