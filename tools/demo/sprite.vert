#version 450

layout(location = 0) in vec3 circle; // centre and radius
layout(location = 1) in vec4 colour;

layout(location = 0) out vec2 offset;
layout(location = 1) flat out vec4 tint;

void main()
{
    offset = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0 - 1.0;
    tint = colour;
    gl_Position = vec4(circle.xy + offset * circle.z, 0.0, 1.0);
}
