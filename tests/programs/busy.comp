#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer result { float value; };

void main()
{
    float x = float(gl_GlobalInvocationID.x);

    for (int i = 0; i < 400; i++)
        x = sin(x) + 1.5;
    if (x == 1.25)
        value = x;
}
