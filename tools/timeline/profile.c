#include "timeline/profile.h"

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
}

void profile_finish(struct profile *profile)
{
    vec_finish(&profile->samples);
}
