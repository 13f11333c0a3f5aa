# A still life for Godot's Forward+ renderer: a sky, shadows, clustered lights, SSAO and glow.
extends SceneTree

const WARM_FRAMES := 8

var shapes := Node3D.new()
var warm_us := 0


func add_shape(mesh: Mesh, place: Vector3, colour: Color, metallic: float) -> void:
	var shape := MeshInstance3D.new()
	var material := StandardMaterial3D.new()
	material.albedo_color = colour
	material.metallic = metallic
	material.roughness = 0.9 - 0.7 * metallic
	shape.mesh = mesh
	shape.material_override = material
	shape.position = place
	shapes.add_child(shape)


func add_light(light: Light3D, place: Vector3, colour: Color) -> void:
	light.light_color = colour
	light.shadow_enabled = true
	light.transform = Transform3D(Basis.looking_at(-place), place)
	root.add_child(light)


func _initialize() -> void:
	var ground := PlaneMesh.new()
	ground.size = Vector2(12, 12)
	add_shape(ground, Vector3(0, -0.5, 0), Color.DARK_SEA_GREEN, 0)
	add_shape(BoxMesh.new(), Vector3(-1.6, 0, 0), Color.FIREBRICK, 0)
	add_shape(SphereMesh.new(), Vector3(0, 0, 0.6), Color.SILVER, 1)
	add_shape(TorusMesh.new(), Vector3(1.7, -0.25, 0), Color.GOLD, 0.6)
	root.add_child(shapes)
	add_light(DirectionalLight3D.new(), Vector3(3, 4, 1), Color.WHITE)
	add_light(OmniLight3D.new(), Vector3(-1, 1, 1.6), Color.DODGER_BLUE)

	var camera := Camera3D.new()
	camera.transform = Transform3D(Basis.looking_at(Vector3(0, -1, -3)), Vector3(0, 1.2, 3.2))
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_SKY
	camera.environment.sky = Sky.new()
	camera.environment.sky.radiance_size = Sky.RADIANCE_SIZE_32
	camera.environment.sky.sky_material = ProceduralSkyMaterial.new()
	camera.environment.ssao_enabled = true
	camera.environment.glow_enabled = true
	root.add_child(camera)


# With the argument `time`, the last one is a number of frames, after which it prints their rate.
func _process(seconds: float) -> bool:
	var arguments := OS.get_cmdline_user_args()
	var frames := Engine.get_frames_drawn() - WARM_FRAMES
	if "move" in arguments:
		shapes.rotate_y(seconds)
	if frames == 0:
		printerr("the scene is drawn")
		warm_us = Time.get_ticks_usec()
	if "time" in arguments and frames == int(arguments[-1]):
		print("rate: ", 1e6 * frames / (Time.get_ticks_usec() - warm_us))
		return true
	return false
