# hitch.rb LIBRARY: frame 30 compiles `heavy`. It needs --yjit-call-threshold=1.
require "fiddle"

end_frame = Fiddle::Function.new(Fiddle.dlopen(ARGV[0])["end_frame"], [], Fiddle::TYPE_VOID)
eval "def heavy(x) = 1000.times { #{"x = (x * 31 + 7) & 0xffff;" * 4000} }"

end_frame.call
60.times do |frame|
  heavy(1) if frame == 30
  end_frame.call
end
